"""`lorelens backup` and `restore`."""

from pathlib import Path

from ..store.backup import backup_name, restore, save_backup
from ..store.workspace import Workspace
from .common import Arguments, Commands, add_command, warn


def back_up(arguments: Arguments) -> None:
    """Save the whole workspace as one zip file, and print its path. Work can go on meanwhile."""
    file = arguments.file / backup_name() if arguments.file.is_dir() else arguments.file
    save_backup(Workspace(arguments.workspace, create=False), file)
    print(file)


def restore_backup(arguments: Arguments) -> None:
    """Fill a workspace from a backup."""
    workspace = Workspace(arguments.workspace)
    kept = restore(workspace, arguments.file, str(arguments.file), arguments.replace)
    warn(f"restored {workspace.folder}" + (f". What it held before is in {kept}" if kept else ""))


def register(commands: Commands) -> None:
    add_command(commands, "backup", back_up).add_argument(
        "file",
        nargs="?",
        type=Path,
        default=Path(),
        metavar="FILE",
        help="or a folder for a dated file; default: the current folder",
    )
    parser = add_command(commands, "restore", restore_backup)
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument(
        "--replace", action="store_true", help="replace existing work, after backing it up"
    )
