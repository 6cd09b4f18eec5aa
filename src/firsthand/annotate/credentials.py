"""The generated credentials of a workspace's server, in files that only their owner can read."""

import secrets
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from firsthand.schemas import FirsthandError
from firsthand.workspace import Workspace, write_whole

ADMIN = "builder@firsthand.localhost"


def new_password() -> str:
    return "-".join(secrets.token_hex(3) for _ in range(3))


class Keyring(BaseModel):
    """`passwords` are by e-mail address. `port` is kept so that links stay good."""

    token: str = Field(default_factory=lambda: secrets.token_hex(20))
    passwords: dict[str, str] = Field(default_factory=lambda: {ADMIN: new_password()})
    port: int = 8080


def server_folder(workspace: Workspace) -> Path:
    folder = workspace.root / "label-studio"
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def load_keyring(workspace: Workspace) -> Keyring:
    path = server_folder(workspace) / "credentials.json"
    try:
        return Keyring.model_validate_json(path.read_bytes()) if path.exists() else Keyring()
    except ValidationError:
        raise FirsthandError(f"{path}: damaged. Restore it from a backup.") from None


def save_keyring(workspace: Workspace, keyring: Keyring) -> None:
    folder = server_folder(workspace)
    write_whole(folder / ".gitignore", "*\n")
    write_whole(folder / "credentials.json", keyring.model_dump_json(indent=2), mode=0o600)
    # The key that signs logins. One in fifty of Label Studio's own starts with "$", which it reads
    # back as a variable's name: it then logs the key, draws another, and so logs everyone out.
    if not (folder / ".env").exists():
        write_whole(folder / ".env", f"SECRET_KEY={secrets.token_hex(32)}\n", mode=0o600)
