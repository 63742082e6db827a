"""The database's tables. Times are UTC, stored without a zone."""

from datetime import UTC, datetime, timedelta
from typing import Annotated

from sqlalchemy import JSON, ForeignKey, MetaData, UniqueConstraint
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

Id = Annotated[int, mapped_column(primary_key=True)]
Key = Annotated[str, mapped_column(primary_key=True)]


def now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


def ago(minutes: float) -> datetime:
    return now() - timedelta(minutes=minutes)


class Base(DeclarativeBase):
    # Later migrations can only alter constraints that have names.
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_name)s",
            "ix": "ix_%(table_name)s_%(column_0_name)s",
        }
    )


class Study(Base):
    """What outlasts a rebuild: the link, and how people are recruited."""

    __tablename__ = "studies"
    name: Mapped[Key]
    key: Mapped[str] = mapped_column(unique=True)
    recruiter: Mapped[str] = mapped_column(default="link")
    # By ending (finished, declined, screened_out).
    codes: Mapped[dict[str, str]] = mapped_column(JSON, default=dict)
    credit_url: Mapped[str] = mapped_column(default="")
    # The names of related studies, whose participants may not take this one.
    barred: Mapped[list[str]] = mapped_column(JSON, default=list)

    versions: Mapped[list["Version"]] = relationship(
        back_populates="study", order_by="Version.added_at"
    )


class Version(Base):
    """One `materials.json`, byte for byte."""

    __tablename__ = "versions"
    digest: Mapped[Key]
    study_name: Mapped[str] = mapped_column(ForeignKey("studies.name"), index=True)
    added_at: Mapped[datetime] = mapped_column(default=now)
    content: Mapped[bytes] = mapped_column(deferred=True)

    study: Mapped[Study] = relationship(back_populates="versions")
    arms: Mapped[list["Arm"]] = relationship(back_populates="version", order_by="Arm.id")


class Arm(Base):
    __tablename__ = "arms"
    __table_args__ = (UniqueConstraint("digest", "test", "name"),)
    id: Mapped[Id]
    digest: Mapped[str] = mapped_column(ForeignKey("versions.digest"))
    test: Mapped[str]
    name: Mapped[str]
    state: Mapped[str] = mapped_column(default="draft")  # or open, paused, closed
    target: Mapped[int]

    version: Mapped[Version] = relationship(back_populates="arms")


class Participant(Base):
    __tablename__ = "participants"
    __table_args__ = (UniqueConstraint("arm_id", "place"),)
    # The id is what exports show. The token is the secret in the participant's own link.
    id: Mapped[Key]
    token: Mapped[str] = mapped_column(unique=True)
    arm_id: Mapped[int] = mapped_column(ForeignKey("arms.id"))
    # Null for those who do not count towards the arm's target.
    place: Mapped[int | None]
    sequence: Mapped[int]
    # The test's arms that were open or just filled on arrival: whether assignment was random.
    offered: Mapped[list[str]] = mapped_column(JSON, default=list)
    simulated: Mapped[bool] = mapped_column(default=False)
    status: Mapped[str] = mapped_column(default="started")  # or finished, screened_out, withdrawn
    exclusion_reason: Mapped[str | None]
    reached: Mapped[str] = mapped_column(default="intro")
    # The index of the current step, and the numbers of forms accepted in all and at this step.
    position: Mapped[int] = mapped_column(default=0)
    turn: Mapped[int] = mapped_column(default=0)
    tries: Mapped[int] = mapped_column(default=0)
    started_at: Mapped[datetime] = mapped_column(default=now)
    seen_at: Mapped[datetime] = mapped_column(default=now)
    finished_at: Mapped[datetime | None]

    arm: Mapped[Arm] = relationship()


class Answer(Base):
    """One accepted form. Rows are added or erased, never changed."""

    __tablename__ = "answers"
    __table_args__ = ({"sqlite_with_rowid": False},)
    participant_id: Mapped[str] = mapped_column(
        ForeignKey("participants.id", ondelete="CASCADE"), primary_key=True
    )
    turn: Mapped[Id]
    step: Mapped[str]
    phase: Mapped[str]
    item: Mapped[str]
    value: Mapped[str | None]
    correct: Mapped[bool | None]
    rating: Mapped[int | None]
    # A choice's options, in the order shown.
    options: Mapped[list[str] | None] = mapped_column(JSON(none_as_null=True))
    seconds: Mapped[float]
    answered_at: Mapped[datetime]


class Identity(Base):
    """Who a recruiter says that a participant is. No export reads this table."""

    __tablename__ = "identities"
    __table_args__ = (UniqueConstraint("person", "recruiter", "study_name"),)
    participant_id: Mapped[str] = mapped_column(
        ForeignKey("participants.id", ondelete="CASCADE"), primary_key=True
    )
    study_name: Mapped[str] = mapped_column(ForeignKey("studies.name"))
    recruiter: Mapped[str]
    person: Mapped[str]
    # The part of the person's link that others cannot know; None if it has no such part.
    proof: Mapped[str | None]


class Invitation(Base):
    """A single-use link."""

    __tablename__ = "invitations"
    __table_args__ = (UniqueConstraint("study_name", "person"),)
    key: Mapped[Key]
    study_name: Mapped[str] = mapped_column(ForeignKey("studies.name"))
    person: Mapped[str]


class Account(Base):
    __tablename__ = "accounts"
    name: Mapped[Key]
    role: Mapped[str]
    password_hash: Mapped[str]
    # Sessions hold this, so that changing it signs the account out everywhere.
    stamp: Mapped[str]


class Attempt(Base):
    """A recent try at signing in, under a hash of the name typed."""

    __tablename__ = "attempts"
    id: Mapped[Id]
    name_hash: Mapped[str]
    at: Mapped[datetime] = mapped_column(default=now)


class Action(Base):
    __tablename__ = "actions"
    id: Mapped[Id]
    at: Mapped[datetime] = mapped_column(default=now)
    who: Mapped[str]
    study_name: Mapped[str | None]
    what: Mapped[str]


class Secret(Base):
    """Made at random on first use, and shared by all of the server's workers."""

    __tablename__ = "secrets"
    name: Mapped[Key]
    value: Mapped[str]
