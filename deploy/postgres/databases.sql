-- One role each, so that Temporal's password opens nothing of Holdpoint's.
\getenv holdpoint_password HOLDPOINT_DB_PASSWORD
\getenv temporal_password TEMPORAL_DB_PASSWORD

create role holdpoint login password :'holdpoint_password';
create role temporal login password :'temporal_password';

create database holdpoint owner holdpoint;
create database temporal owner temporal;
create database temporal_visibility owner temporal;

revoke connect on database holdpoint, temporal, temporal_visibility from public;
