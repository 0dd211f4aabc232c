BEGIN TRANSACTION;
CREATE TABLE secrets (name text primary key, secret text not null);
INSERT INTO "secrets" VALUES('login','{"account_id":"80b70d19a81dd241","tokens":{"access":"access-ad72e01f5722ebca","refresh":"refresh-5dae40ab06a89de1","renew_at":11798212561.35238,"expires_at":11798212621.35238}}');
INSERT INTO "secrets" VALUES('sql:shop','tea-time');
COMMIT;
PRAGMA user_version = 1;
