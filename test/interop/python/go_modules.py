"""Usage: go_modules.py FOLDER. Lays out Debian's Go sources as a module proxy, for `go mod tidy` without a network."""

import sys
import zipfile
from pathlib import Path

SOURCES = Path("/usr/share/gocode/src")
VERSION = "v1.0.0"
MODULES = [
    "github.com/golang/protobuf",
    "golang.org/x/net",
    "golang.org/x/sys",
    "golang.org/x/text",
    "google.golang.org/genproto",
    "google.golang.org/grpc",
    "google.golang.org/protobuf",
]

for module in MODULES:
    folder = Path(sys.argv[1], module, "@v")
    folder.mkdir(parents=True)
    # Debian has one version of each module, so their requirements are left out.
    go_mod = f"module {module}\ngo 1.19\n"
    (folder / "list").write_text(VERSION)
    (folder / f"{VERSION}.info").write_text(f'{{"Version":"{VERSION}"}}')
    (folder / f"{VERSION}.mod").write_text(go_mod)
    with zipfile.ZipFile(folder / f"{VERSION}.zip", "w", strict_timestamps=False) as archive:
        archive.writestr(f"{module}@{VERSION}/go.mod", go_mod)
        for path in (SOURCES / module).rglob("*"):
            if path.suffix in (".go", ".s", ".binpb") and path.is_file() and not path.name.endswith("_test.go"):
                archive.write(path, f"{module}@{VERSION}/{path.relative_to(SOURCES / module)}")
