"""Every command that the manual or an example shows is run, or is listed here with the reason why not."""
import os
import re
import unittest

import markdown
from installation import ABSENT, EXAMPLES, MANUAL, PREFIX, SOURCES, main, output, scratch, shell

NOT_RUN = {
    r"sudo ": "needs root",
    r"\./quickstart|autoreconf|\.\./configure|make (-j 4|check|install)$": "builds the project, as .ci/run does",
    r"make (distcheck|uninstall)$": "distcheck does both, and would run this test once more",
    r"make (-C build )?(bench|calibrate)\b": "takes minutes; .ci/run calibrates on fewer problems",
    r"make fuzz$": "needs clang; .ci/run runs it",
    r"export ": "names the reader's own prefix",
    r"python3 server\.py|smolyak-bip umbridge\.yaml": "uses a fixed port; test_examples.py takes a free one",
}
NEEDS = {"mpi": "mpiexec", "sqlite": "--store"}
# A command within a sentence may stand for many.
PLACEHOLDERS = {r"\[run\]": "run", "FILE": "rod.yaml", "TYPE": "formula", "NAME": "stability", "J": "2", "L": "3"}
IN_A_SENTENCE = r"(smolyak-bip|make|cc|sudo|mpiexec|sbatch|gnuplot|python3|\./\S+) \S"
NUMBER = r"(?<![\w.])-?\d[\d,]*(?:\.\d+)?(?:e[-+]\d+)?"

os.environ.update(SLURM_NTASKS="2", SLURM_CPUS_PER_TASK="1")


def commands_of(block):
    lines = re.sub(r"\\\n\s*", "", block.text).splitlines()
    return [command for line in lines if (command := re.sub(r"(^|\s+)#.*", "", line))]


def commands_within_sentences(page):
    for span in markdown.spans(page):
        if re.match(IN_A_SENTENCE, span):
            for placeholder, value in PLACEHOLDERS.items():
                span = re.sub(rf"(?<= ){placeholder}(?= |$)", value, span)
            yield span


def commands_in_comments(example):
    return re.findall(r"^(?:#| \*)   (\S.*?)(?: \*/)?$", example.read_text(), re.MULTILINE)


def can_run(command):
    return not (any(re.match(pattern, command) for pattern in NOT_RUN) or
                any(word in command for library, word in NEEDS.items() if library in ABSENT))


def all_commands():
    for page in markdown.PAGES:
        yield from commands_within_sentences(page)
        for block in markdown.blocks(page):
            if block.language == "sh":
                yield from commands_of(block)


class Commands(unittest.TestCase):
    def assert_shown(self, shown, printed):
        """Processors round differently, which moves errors and counts, but hardly any other number."""
        advice = f"\nthe manual shows\n{shown}\nand the program prints\n{printed}"
        self.assertEqual(re.sub(NUMBER, "0", shown).split(), re.sub(NUMBER, "0", printed).split(), advice)
        for text, got in zip(re.findall(NUMBER, shown), re.findall(NUMBER, printed)):
            ratio = float(got.replace(",", "")) / float(text.replace(",", ""))
            slack = 1.01 if "." in text and "e" not in text else 4
            self.assertTrue(1 / slack < ratio < slack, advice)

    def follow(self, page, root, done):
        """As a reader would: in order, in a copy of the examples, saving each block that names a file."""
        folder, printed = root, None
        for block in markdown.blocks(page):
            if block.language == "sh":
                for command in filter(can_run, commands_of(block)):
                    if command.startswith("cd "):
                        folder /= command.removeprefix("cd ")
                    else:
                        printed = shell(command, folder)
                        done.add(command)
            elif block.language == "text":
                self.assert_shown(block.text, printed)
            elif block.file and not (EXAMPLES / block.file).exists():
                (root / block.file).parent.mkdir(exist_ok=True)
                (root / block.file).write_text(block.text)
            elif block.language == "yaml" and re.search("^parameters:", block.text, re.MULTILINE) and not block.file:
                (root / "shown.yaml").write_text(block.text)
                shell("smolyak-bip shown.yaml", root)
        for command in set(filter(can_run, commands_within_sentences(page))) - done:
            shell(command, root)
            done.add(command)

    def test_the_pages_and_then_the_examples_comments(self):
        done = set()
        for page in markdown.PAGES:
            with scratch(EXAMPLES) as folder:
                self.follow(page, folder, done)
        self.assertIn("smolyak-bip cooling.yaml", done)
        with scratch(EXAMPLES) as folder:
            for example in sorted(path for path in folder.rglob("*") if path.suffix in (".yaml", ".c")):
                for command in filter(can_run, commands_in_comments(example)):
                    if command not in done:
                        shell(command, example.parent)
                        done.add(command)
        self.assertIn("smolyak-bip study mesh bracket.yaml", done)

    def test_each_excuse_is_still_needed(self):
        commands = list(all_commands())
        for pattern in NOT_RUN:
            self.assertTrue(any(re.match(pattern, command) for command in commands), pattern)


class Pages(unittest.TestCase):
    def test_all_of_doc_is_installed(self):
        def files(root):
            return {path.relative_to(root) for path in (root / "doc").rglob("*")
                    if path.suffix in (".md", ".svg", ".yaml", ".c", ".py") and path.parent.name != "__pycache__"}
        self.assertEqual(files(MANUAL), files(SOURCES))

    def test_the_readme_leads_to_every_page(self):
        linked = {MANUAL / link.partition("#")[0] for link in markdown.links(MANUAL / "README.md")}
        self.assertEqual(set(MANUAL.glob("doc/*.md")) - linked, set())

    def test_every_link_has_its_target(self):
        for page in markdown.PAGES:
            for link in markdown.links(page):
                path, _, anchor = link.partition("#")
                if "://" not in link:
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists(), f"{page.name}: {link}")
                    self.assertTrue(not anchor or anchor in markdown.anchors(target), f"{page.name}: {link}")

    def test_every_source_file_that_is_named_exists(self):
        for page in markdown.PAGES:
            for span in markdown.spans(page):
                if re.fullmatch(r"(src|problems|quadrature|include|tests|share|doc)/[\w./-]*", span):
                    is_shown = any(block.file == span for block in markdown.blocks(page))
                    self.assertTrue(is_shown or (SOURCES / span).exists() or (PREFIX / span).exists(),
                                    f"{page.name}: {span}")

    def test_a_block_that_names_an_example_is_part_of_it(self):
        for page in markdown.PAGES:
            for block in markdown.blocks(page):
                if block.file and (EXAMPLES / block.file).exists():
                    self.assertIn(block.text, (EXAMPLES / block.file).read_text(), page.name)

    def test_the_model_in_the_architecture_compiles(self):
        [model] = [block for block in markdown.blocks(MANUAL / "doc/architecture.md") if block.language == "c"]
        with scratch() as folder:
            (folder / "model.c").write_text(model.text)
            shell(f"cc -Wall -Wextra -Werror -c model.c -I'{SOURCES}' -I'{SOURCES}/src' -I'{SOURCES}/include'", folder)
            self.assertRegex(output("nm", "model.o", cwd=folder), r" [DR] sbip_\w+_model\n")


main()
