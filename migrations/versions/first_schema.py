"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "asset",
        sa.Column("address", sa.String(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("address"),
    )
    op.create_table(
        "event",
        sa.Column("game", sa.String(), nullable=False),
        sa.Column("sequence", sa.Integer(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("seat", sa.Integer(), nullable=True),
        sa.Column("command", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("game", "sequence"),
    )
    op.create_table(
        "pulse",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "sign_in",
        sa.Column("token_hash", sa.String(), nullable=False),
        sa.Column("expires_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("token_hash"),
    )
    op.create_table(
        "study",
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("status", sa.String(), nullable=False),
        sa.Column("draft", sa.String(), nullable=False),
        sa.Column("version", sa.String(), nullable=True),
        sa.Column("imported", sa.String(), nullable=True),
        sa.Column("secret", sa.String(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "trial",
        sa.Column("game", sa.String(), nullable=False),
        sa.Column("trial", sa.Integer(), nullable=False),
        sa.Column("result", sa.String(), nullable=False),
        sa.Column("condition", sa.String(), nullable=True),
        sa.Column("correct", sa.Boolean(), nullable=False),
        sa.Column("director_rt_ms", sa.Double(), nullable=True),
        sa.Column("matcher_rt_ms", sa.Double(), nullable=True),
        sa.Column("interrupted", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("game", "trial"),
    )
    op.create_table(
        "coding_decision",
        sa.Column("study", sa.String(), nullable=False),
        sa.Column("utterance", sa.String(), nullable=False),
        sa.Column("level", sa.String(), nullable=False),
        sa.Column("modified", sa.Boolean(), nullable=False),
        sa.Column("conjunction", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["study"],
            ["study.name"],
        ),
        sa.PrimaryKeyConstraint("study", "utterance"),
    )
    op.create_table(
        "payout",
        sa.Column("visit", sa.String(), nullable=False),
        sa.Column("study", sa.String(), nullable=False),
        sa.Column("batch", sa.Integer(), nullable=False),
        sa.Column("cents", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["study"],
            ["study.name"],
        ),
        sa.PrimaryKeyConstraint("visit"),
    )
    op.create_index(op.f("ix_payout_study"), "payout", ["study"], unique=False)
    op.create_table(
        "recruitment",
        sa.Column("study", sa.String(), nullable=False),
        sa.Column("recruitment_id", sa.String(), nullable=False),
        sa.Column("visit", sa.String(), nullable=True),
        sa.ForeignKeyConstraint(
            ["study"],
            ["study.name"],
        ),
        sa.PrimaryKeyConstraint("study", "recruitment_id"),
    )
    op.create_index(op.f("ix_recruitment_visit"), "recruitment", ["visit"], unique=False)
    op.create_table(
        "study_file",
        sa.Column("study", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("address", sa.String(), nullable=False),
        sa.Column("source_sha256", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(
            ["study"],
            ["study.name"],
        ),
        sa.PrimaryKeyConstraint("study", "name"),
    )
    op.create_table(
        "study_version",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("study", sa.String(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("fingerprint", sa.String(), nullable=False),
        sa.Column("content", sa.String(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["study"],
            ["study.name"],
        ),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(op.f("ix_study_version_study"), "study_version", ["study"], unique=False)
    op.create_table(
        "game",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("study", sa.String(), nullable=False),
        sa.Column("version", sa.String(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("try_out", sa.Boolean(), nullable=False),
        sa.Column("list_number", sa.Integer(), nullable=False),
        sa.Column("partner", sa.String(), nullable=False),
        sa.Column("machine_seat", sa.Integer(), nullable=True),
        sa.Column("first_visit", sa.String(), nullable=True),
        sa.Column("second_visit", sa.String(), nullable=True),
        sa.Column("plan", sa.String(), nullable=False),
        sa.Column("started_at", sa.Double(), nullable=False),
        sa.Column("status", sa.String(), nullable=False),
        sa.Column("ended_at", sa.Double(), nullable=True),
        sa.Column("excluded", sa.String(), nullable=True),
        sa.ForeignKeyConstraint(
            ["study"],
            ["study.name"],
        ),
        sa.ForeignKeyConstraint(
            ["version"],
            ["study_version.id"],
        ),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(op.f("ix_game_status"), "game", ["status"], unique=False)
    op.create_index(op.f("ix_game_study"), "game", ["study"], unique=False)
    op.create_table(
        "visit",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("study", sa.String(), nullable=False),
        sa.Column("version", sa.String(), nullable=False),
        sa.Column("token_hash", sa.String(), nullable=False),
        sa.Column("try_out", sa.Boolean(), nullable=False),
        sa.Column("stage", sa.String(), nullable=False),
        sa.Column("last_stage", sa.String(), nullable=False),
        sa.Column("exit_reason", sa.String(), nullable=True),
        sa.Column("sequence", sa.Integer(), nullable=False),
        sa.Column("deadline", sa.Double(), nullable=True),
        sa.Column("state", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(
            ["study"],
            ["study.name"],
        ),
        sa.ForeignKeyConstraint(
            ["version"],
            ["study_version.id"],
        ),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("study", "token_hash", name="visit_token"),
    )
    op.create_index(op.f("ix_visit_deadline"), "visit", ["deadline"], unique=False)
    op.create_index("visit_stage", "visit", ["study", "stage"], unique=False)
    op.create_table(
        "game_state",
        sa.Column("game", sa.String(), nullable=False),
        sa.Column("sequence", sa.Integer(), nullable=False),
        sa.Column("deadline", sa.Double(), nullable=True),
        sa.Column("state", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(
            ["game"],
            ["game.id"],
        ),
        sa.PrimaryKeyConstraint("game"),
    )
    op.create_table(
        "report",
        sa.Column("study", sa.String(), nullable=False),
        sa.Column("status", sa.String(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("message", sa.String(), nullable=False),
        sa.Column("page", sa.LargeBinary(), nullable=False),
        sa.Column("bundle", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["study"], ["study.name"]),
        sa.PrimaryKeyConstraint("study"),
    )
    op.execute("INSERT INTO pulse (id, at) VALUES (1, 0)")
