BEGIN TRANSACTION;
CREATE TABLE actions (time integer not null, action text not null, language text not null);
INSERT INTO "actions" VALUES({now}-5300,'copy','text');
CREATE TABLE calls (
           time integer not null, command text not null, language text not null, model text not null,
           code integer not null, milliseconds real not null,
           prompt_tokens integer not null, completion_tokens integer not null);
INSERT INTO "calls" VALUES({now}-5719,'TALK:ASK','python','scripted',200,28.4,161,12);
INSERT INTO "calls" VALUES({now}-4801,'CODE:COMPLETE','python','scripted',200,17.6,77,2);
INSERT INTO "calls" VALUES({now}-4726,'CODE:COMPLETE','python','scripted',200,15.6,79,2);
INSERT INTO "calls" VALUES({now}-3712,'TEST:BATCH_CREATE','text','scripted',200,15.3,126,28);
INSERT INTO "calls" VALUES({now}-3624,'TEST:BATCH_CREATE','text','scripted',200,29.2,161,28);
INSERT INTO "calls" VALUES({now}-3107,'AGENT:RUN','text','scripted',200,23.7,635,0);
INSERT INTO "calls" VALUES({now}-3019,'AGENT:RUN','text','scripted',200,20.5,641,0);
INSERT INTO "calls" VALUES({now}-2900,'AGENT:RUN','text','scripted',200,25.4,647,3);
INSERT INTO "calls" VALUES({now}-2773,'GIT:REVIEW','text','scripted',200,14.3,249,38);
CREATE TABLE outcomes (
           time integer not null, suggestion text not null, outcome text not null,
           language text not null, model text not null, characters integer not null);
INSERT INTO "outcomes" VALUES({now}-4767,'9565b4ac5d964a1db28f894dd719cf18','shown','python','scripted',4);
INSERT INTO "outcomes" VALUES({now}-4737,'9565b4ac5d964a1db28f894dd719cf18','accepted','python','scripted',4);
CREATE TABLE ratings (
           time integer not null, record text not null unique, rating text not null, reason text not null,
           language text not null, model text not null);
INSERT INTO "ratings" VALUES({now}-5332,'8e9e032a53974a10b3adf231247c4e6a','down','wrong','text','scripted');
CREATE INDEX outcomes_by_time on outcomes (time);
CREATE INDEX calls_by_time on calls (time);
CREATE INDEX actions_by_time on actions (time);
COMMIT;
PRAGMA user_version = 2;
