"""The catalogue's tables. A change here needs a revision in migrations/versions."""

import sqlalchemy as sa

# The newest revision. Knowing it here spares an ordinary start the import of Alembic.
REVISION = "0001"

metadata = sa.MetaData()

# Compared and sorted by bytes on both back ends, whatever the database's locale.
Name = sa.String(100).with_variant(sa.String(100, collation="C"), "postgresql")
Json = sa.JSON(none_as_null=True)
# Seconds since 1970 by `Database.clock`.
Time = sa.Double

# Every file that this catalogue has written or begun to write. The sweeper touches no other.
blobs = sa.Table(
    "blobs",
    metadata,
    sa.Column("key", Name, primary_key=True),
    sa.Column("touched_at", Time, nullable=False),
    sa.Column("doomed", sa.Boolean, nullable=False),
)

# Who needs each blob: a dataset, a version or a job.
holds = sa.Table(
    "holds",
    metadata,
    sa.Column("holder", sa.String(200), primary_key=True),
    sa.Column("key", Name, sa.ForeignKey("blobs.key"), primary_key=True, index=True),
)

# A deleted dataset keeps its row, with no summary, so that its revisions are never reused.
datasets = sa.Table(
    "datasets",
    metadata,
    sa.Column("name", Name, primary_key=True),
    sa.Column("revision", sa.Integer, nullable=False),
    sa.Column("summary", Json),
    sa.Column("manifest", Json),
    sa.Column("updated_at", Time, nullable=False),
)

# A deleted model keeps its row too. `generation` numbers the changes to all models in commit order.
models = sa.Table(
    "models",
    metadata,
    sa.Column("name", Name, primary_key=True),
    sa.Column("last_version", sa.Integer, nullable=False),
    sa.Column("generation", sa.BigInteger, nullable=False, index=True),
)

versions = sa.Table(
    "versions",
    metadata,
    sa.Column("model", Name, sa.ForeignKey("models.name"), primary_key=True),
    sa.Column("version", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("key", Name, sa.ForeignKey("blobs.key"), nullable=False, index=True),
    sa.Column("created_at", Time, nullable=False),
    sa.Column("dataset", Json),
    sa.Column("summary", Json, nullable=False),
)

aliases = sa.Table(
    "aliases",
    metadata,
    sa.Column("model", Name, primary_key=True),
    sa.Column("alias", Name, primary_key=True),
    sa.Column("version", sa.Integer, nullable=False),
    sa.ForeignKeyConstraint(["model", "version"], ["versions.model", "versions.version"]),
)

jobs = sa.Table(
    "jobs",
    metadata,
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

trainers = sa.Table(
    "trainers",
    metadata,
    sa.Column("id", Name, primary_key=True),
    sa.Column("beat_at", Time, nullable=False),
)
