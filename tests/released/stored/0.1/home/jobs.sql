BEGIN TRANSACTION;
CREATE TABLE files (
           job text not null, path text not null, state text not null, test_path text not null, reason text not null,
           primary key (job, path));
INSERT INTO "files" VALUES('11236146','prices.py','done','tests/test_prices.py','1 not run');
CREATE TABLE jobs (
           id text primary key, project text not null, time integer not null, folder text not null,
           options blob not null, cancelled integer not null);
INSERT INTO "jobs" VALUES('11236146','{project}',{now}-3840,'.',X'7B2264727952756E223A66616C73652C226D6F64656C223A6E756C6C2C22736B656C65746F6E73223A66616C73652C226672616D65776F726B223A6E756C6C2C2272756E223A66616C73652C22696E746F223A6E756C6C2C226F6E436C617368223A22736B6970222C22696E636C756465223A5B5D2C226578636C756465223A5B5D2C2277616974223A747275657D',0);
COMMIT;
PRAGMA user_version = 1;
