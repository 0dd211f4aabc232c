BEGIN TRANSACTION;
CREATE TABLE proposals (id text primary key, project text not null, time integer not null, data blob not null);
CREATE TABLE writes (
           edit text not null, project text not null, time integer not null, label text not null,
           path text not null, before blob, after blob not null);
INSERT INTO "writes" VALUES('11236146','{project}',{now}-3493,'tests: .','tests/test_prices.py',NULL,X'66726F6D2070726963657320696D706F727420646973636F756E740A0A0A64656620746573745F697428293A0A2020202061737365727420646973636F756E74283129203D3D20390A');
INSERT INTO "writes" VALUES('mend','{project}',{now}-2938,'agent: Mend the discount','prices.py',X'64656620646973636F756E7428746F74616C293A0A2020202072657475726E20746F74616C202A20390A',X'64656620646973636F756E7428746F74616C293A0A2020202072657475726E20746F74616C202A20302E390A');
CREATE INDEX writes_by_edit on writes (project, edit);
COMMIT;
PRAGMA user_version = 1;
