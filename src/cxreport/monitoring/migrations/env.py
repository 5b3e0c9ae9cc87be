"""Alembic runs this, on the connection and in the transaction that PredictionLog gives it."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], version_table="cxreport_log_version")
context.run_migrations()
