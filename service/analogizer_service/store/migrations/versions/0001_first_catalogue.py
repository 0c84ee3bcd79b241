"""The first catalogue. Like every revision, it stays as it is once released."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

Name = sa.String(100).with_variant(sa.String(100, collation="C"), "postgresql")
Json = sa.JSON()
Time = sa.Double


def upgrade() -> None:
    op.create_table(
        "blobs",
        sa.Column("key", Name, primary_key=True),
        sa.Column("touched_at", Time, nullable=False),
        sa.Column("doomed", sa.Boolean, nullable=False),
    )
    op.create_table(
        "holds",
        sa.Column("holder", sa.String(200), primary_key=True),
        sa.Column("key", Name, sa.ForeignKey("blobs.key"), primary_key=True, index=True),
    )
    op.create_table(
        "datasets",
        sa.Column("name", Name, primary_key=True),
        sa.Column("revision", sa.Integer, nullable=False),
        sa.Column("summary", Json),
        sa.Column("manifest", Json),
        sa.Column("updated_at", Time, nullable=False),
    )
    op.create_table(
        "models",
        sa.Column("name", Name, primary_key=True),
        sa.Column("last_version", sa.Integer, nullable=False),
        sa.Column("generation", sa.BigInteger, nullable=False, index=True),
    )
    op.create_table(
        "versions",
        sa.Column("model", Name, sa.ForeignKey("models.name"), primary_key=True),
        sa.Column("version", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("key", Name, sa.ForeignKey("blobs.key"), nullable=False, index=True),
        sa.Column("created_at", Time, nullable=False),
        sa.Column("dataset", Json),
        sa.Column("summary", Json, nullable=False),
    )
    op.create_table(
        "aliases",
        sa.Column("model", Name, primary_key=True),
        sa.Column("alias", Name, primary_key=True),
        sa.Column("version", sa.Integer, nullable=False),
        sa.ForeignKeyConstraint(["model", "version"], ["versions.model", "versions.version"]),
    )
    op.create_table(
        "jobs",
        sa.Column("id", Name, primary_key=True),
        sa.Column("model", Name, nullable=False),
        sa.Column("state", sa.String(20), nullable=False, index=True),
        sa.Column("progress", sa.Double, nullable=False),
        sa.Column("attempt", sa.Integer, nullable=False),
        sa.Column("interruptions", sa.Integer, nullable=False),
        sa.Column("version", sa.Integer),
        sa.Column("created_at", Time, nullable=False, index=True),
        sa.Column("started_at", Time),
        sa.Column("finished_at", Time),
        sa.Column("error", Json),
        sa.Column("work", Json),
    )
    op.create_table(
        "trainers",
        sa.Column("id", Name, primary_key=True),
        sa.Column("beat_at", Time, nullable=False),
    )
