-- PostgreSQL runs this once, on an empty volume. The services get a role that is no superuser.
\getenv password CXREPORT_DATABASE_PASSWORD
CREATE ROLE cxreport LOGIN PASSWORD :'password';
CREATE DATABASE cxreport OWNER cxreport;
CREATE DATABASE prefect OWNER cxreport;
