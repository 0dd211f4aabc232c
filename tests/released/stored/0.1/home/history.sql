BEGIN TRANSACTION;
CREATE TABLE records (
           id text not null unique, start_time integer not null, end_time integer not null,
           platform text not null, type text not null, session_id text not null, title text not null,
           data text not null, question text not null, answer text not null, reasoning text not null,
           project text not null);
INSERT INTO "records" VALUES('8e9e032a53974a10b3adf231247c4e6a',{now}-5729,{now}-5684,'','TALK:ASK','first','折扣是多少？','{"project": "{project}", "model": "scripted", "sources": [{"path": "prices.py", "startLine": 1, "endLine": 2, "knowledge": null}], "quoted": [{"name": "prices.py", "text": "prices.py:1-2\n```python\ndef discount(total):\n    return total * 9\n```", "source": {"path": "prices.py", "startLine": 1, "endLine": 2, "knowledge": null}}], "usage": {"promptTokens": 161, "completionTokens": 12, "cachedTokens": 0, "estimated": true}, "truncated": false, "unknownPaths": [], "interrupted": false}','折扣是多少？','是九倍。','想一想。','{project}');
CREATE INDEX records_by_session on records (session_id, start_time);
CREATE INDEX records_by_time on records (start_time);
COMMIT;
PRAGMA user_version = 1;
