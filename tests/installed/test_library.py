"""The shared library and its headers are exactly the public API."""
import re
import unittest

from installation import PREFIX, SOURCES, main, output, scratch, shell

HEADERS = sorted((PREFIX / "include/smolyak-bip").iterdir())


class Library(unittest.TestCase):
    def test_it_exports_what_the_headers_declare(self):
        text = "".join(header.read_text() for header in HEADERS)
        # A function that lacks SBIP_API counts as declared too.
        declared = set(re.findall(r"^(?!typedef)\w[\w *]*\b(sbip_\w+)\(", text, re.MULTILINE))
        symbols = output("nm", "--dynamic", "--defined-only", PREFIX / "lib/libsmolyak-bip.so")
        self.assertEqual({line.split()[-1] for line in symbols.splitlines()}, declared)

    def test_every_header_is_installed_and_compiles_alone(self):
        self.assertEqual([header.name for header in HEADERS],
                         sorted(header.name for header in (SOURCES / "include/smolyak-bip").glob("*.h")))
        with scratch() as folder:
            for header in HEADERS:
                (folder / "user.c").write_text(f"#include <smolyak-bip/{header.name}>\n")
                shell("cc -std=c11 -Wall -Wextra -pedantic -Werror -c user.c $(pkg-config --cflags smolyak-bip)",
                      folder)


main()
