BEGIN TRANSACTION;
CREATE TABLE bases (name text primary key collate nocase, kind text not null, source text not null);
INSERT INTO "bases" VALUES('handbook','file','{project}/handbook.md');
COMMIT;
PRAGMA user_version = 1;
