"""The one way in which a command writes a file: never over one of its inputs, and whole or not at all."""

import glob
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from datahub_lineage_ext.errors import LineageError


class Output:
    def __init__(self, name: str | Path, inputs: Mapping[str, Iterable[str]], *, make_folder: bool = False) -> None:
        """`inputs` maps what to call them to the files, folders and globs that must not be written to."""
        self._name, self._path = name, Path(name).expanduser().absolute()
        # Standard output and standard error are written as they stand, even where they lead to a file.
        self.descriptor = next((fd for fd in (1, 2) if _identity(fd) == _identity(self._path)), None)
        self._is_stream = self.descriptor is not None or (self._path.exists() and not self._path.is_file())
        if not (make_folder or self._path.parent.is_dir()):
            raise LineageError(f"{name} cannot be written: its folder does not exist.")
        for what, patterns in inputs.items():
            if not self._is_stream and any(map(self._is_within, patterns)):
                raise LineageError(f"{name} is {what}, and must not be written to. Give --out another name.")

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """A path to write to. Only if the block ends well does its content replace the file's, in one step."""
        # A link stays, and the file that it points to is replaced.
        target = Path(os.path.realpath(self._path))
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(prefix=".draft", dir=None if self._is_stream else target.parent) as folder:
                draft = Path(folder, "draft")
                draft.touch()
                yield draft
                if self._is_stream:
                    with (
                        draft.open("rb") as text,
                        open(self.descriptor or self._path, "wb", closefd=not self.descriptor) as out,
                    ):
                        shutil.copyfileobj(text, out)
                    return
                if target.exists():
                    shutil.copymode(target, draft)
                draft.replace(target)
        except BrokenPipeError:
            raise
        except OSError as error:
            raise LineageError(f"{self._name} cannot be written: {error.strerror}.") from None

    def write(self, text: Iterable[str]) -> None:
        with self.draft() as draft:
            write_text(draft, text)

    def _is_within(self, pattern: str) -> bool:
        pattern = os.path.abspath(os.path.expanduser(pattern.removeprefix("file://")))
        paths = (Path(os.path.abspath(self._path)), Path(os.path.realpath(self._path)))
        own = {_identity(each) for path in paths for each in (path, *path.parents)}
        named = map(_identity, (pattern, *glob.glob(pattern, recursive=True)))
        return not own.isdisjoint(named) or any(path.match(pattern) for path in paths)


def write_text(draft: Path, text: Iterable[str]) -> None:
    """UTF-8 whatever the locale, with line ends as given."""
    with draft.open("wb") as file:
        file.writelines(map(str.encode, text))


def _identity(file: str | Path | int) -> object:
    """Equal for all the names of one file, be it there yet or not."""
    try:
        status = os.stat(file)
    except OSError:
        return file if isinstance(file, int) else os.path.realpath(file)
    return status.st_dev, status.st_ino
