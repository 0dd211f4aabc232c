BEGIN TRANSACTION;
CREATE TABLE sources (name text primary key collate nocase, url text not null);
INSERT INTO "sources" VALUES('shop','mysql://reader@db.test/shop');
COMMIT;
PRAGMA user_version = 1;
