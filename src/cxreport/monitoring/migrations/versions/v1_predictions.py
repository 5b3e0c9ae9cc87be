"""The tables of drafts and refusals, and of the readers' feedback."""

import sqlalchemy as sql
from alembic import op

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "predictions",
        sql.Column("id", sql.Text, primary_key=True),
        sql.Column("time", sql.DateTime(timezone=True), nullable=False, index=True),
        sql.Column("channel", sql.Text, nullable=False),
        sql.Column("status", sql.Text, nullable=False),
        sql.Column("reason", sql.Text),
        sql.Column("model", sql.Text, nullable=False),
        sql.Column("version", sql.Integer, nullable=False),
        sql.Column("patient", sql.Text),
        sql.Column("accession", sql.Text),
        sql.Column("device", sql.Text),
        sql.Column("images", sql.Integer, nullable=False),
        sql.Column("seconds", sql.Float),
        sql.Column("signals", sql.JSON, nullable=False),
        sql.Index("ix_predictions_version", "version", "status", "time"),
    )
    op.create_table(
        "feedback",
        sql.Column("id", sql.Text, primary_key=True),
        sql.Column("time", sql.DateTime(timezone=True), nullable=False, index=True),
        sql.Column("signals", sql.JSON, nullable=False),
    )
