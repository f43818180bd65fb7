"""The man page, the completion and commands.md say what `--help` and `list` say."""
import re
import shlex
import unittest

from installation import MANUAL, PREFIX, PROGRAM, attempt, listed, main, output, scratch

HELP = output(PROGRAM, "--help")
OPTIONS = set(re.findall(r"--[a-z-]+", HELP))
# Each command, with its operands.
COMMANDS = {name: operands.split() for name, operands in
            re.findall(r"^  smolyak-bip \[?([a-z]+)\]?((?: [A-Z]+)*)", HELP.partition("Options:")[0], re.MULTILINE)}
PAGE = PREFIX / "share/man/man1/smolyak-bip.1"


def tags(section):
    """The bold words that head the section's items."""
    body = PAGE.read_text().replace("\\-", "-").partition(f".SH {section}\n")[2].partition("\n.SH")[0]
    heads = re.findall(r"^\.TP.*\n\.B[IR]? (.*)", body, re.MULTILINE)
    return {word for head in heads for word in re.sub('"[^"]*"', "", head).split()}


def completions(line, folder=None):
    script = f"""
        source "$(pkg-config --variable=datadir bash-completion)/bash-completion/bash_completion"
        source {shlex.quote(f"{PREFIX}/share/bash-completion/completions/smolyak-bip")}
        COMP_LINE=$1 COMP_POINT=${{#1}} COMP_WORDS=("${{@:2}}") COMP_CWORD=$(($# - 2))
        read -r _ _ function _ < <(complete -p smolyak-bip)
        "$function"
        printf '%s\\n' "${{COMPREPLY[@]}}"
    """
    words = line.replace("=", " = ").split(" ")
    return set(output("bash", "-c", script, "bash", line, *words, cwd=folder).split())


class ManPage(unittest.TestCase):
    def test_it_has_the_commands_and_options_of_help(self):
        self.assertEqual(tags("COMMANDS"), set(COMMANDS))
        self.assertEqual(tags("OPTIONS"), OPTIONS)
        self.assertEqual(tags("EXIT STATUS"), set(re.findall(r"\d", HELP.partition("Exit status")[2])))

    def test_it_has_the_names_of_list(self):
        for registry in ("models", "methods", "rules", "studies"):
            self.assertEqual(tags(registry.upper()), set(listed(registry)))

    def test_it_renders_without_warnings(self):
        done = attempt("groff", "-man", "-Tascii", "-ww", PAGE)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        self.assertIn(output(PROGRAM, "--version").strip(), done.stdout)
        self.assertNotRegex(done.stdout, r"@\w+@")

    def test_its_examples_run(self):
        examples = PAGE.read_text().replace("\\-", "-").partition(".EX\n")[2].partition(".EE")[0]
        with scratch() as folder:
            self.assertIn("converged", output("sh", "-ec", examples, cwd=folder))


class Reference(unittest.TestCase):
    def test_commands_md_has_the_commands_and_options_of_help(self):
        heads = " ".join(re.findall(r"^\| (`.*?) \|", (MANUAL / "doc/commands.md").read_text(), re.MULTILINE))
        self.assertEqual(set(re.findall(r"smolyak-bip \[?([a-z]+)", heads)), set(COMMANDS))
        self.assertEqual(set(re.findall(r"--[a-z-]+", heads)), OPTIONS)


class Completion(unittest.TestCase):
    def test_it_offers_the_commands_and_problem_files(self):
        with scratch() as folder:
            (folder / "rod.yaml").touch()
            (folder / "rod.csv").touch()
            (folder / "results").mkdir()
            self.assertEqual(completions("smolyak-bip ", folder), {*COMMANDS, "rod.yaml", "results"})
            self.assertEqual(completions("smolyak-bip --threads 2 study mesh ro", folder), {"rod.yaml"})
            self.assertEqual(completions("smolyak-bip rod.yaml --output r", folder), {"results"})
            self.assertEqual(completions("smolyak-bip rod.yaml --store ro", folder), {"rod.yaml", "rod.csv"})
            self.assertEqual(completions("smolyak-bip rod.yaml --threads ", folder), set())
            self.assertEqual(completions("smolyak-bip rod.yaml ", folder), set())

    def test_it_offers_the_options_that_each_command_takes(self):
        with scratch() as folder:
            for command, operands in COMMANDS.items():
                taken = set()
                for option in OPTIONS:
                    value = ["1"] if re.search(f"{option} [A-Z]", HELP) else []
                    if "does not apply" not in attempt(PROGRAM, command, *operands, option, *value, cwd=folder).stderr:
                        taken.add(option)
                self.assertEqual(completions(f"smolyak-bip {command} --"), taken, command)
        self.assertEqual(completions("smolyak-bip rod.yaml --"), completions("smolyak-bip run --"))

    def test_it_skips_the_value_of_each_option_that_has_one(self):
        for option in OPTIONS:
            value = "1 " if re.search(f"{option} [A-Z]", HELP) else ""
            self.assertEqual(completions(f"smolyak-bip {option} {value}init dif"), {"diffusion"}, option)

    def test_it_offers_the_names_of_list(self):
        self.assertEqual(completions("smolyak-bip init "), set(listed("models")))
        self.assertEqual(completions("smolyak-bip study "), set(listed("studies")))
        self.assertEqual(completions("smolyak-bip grid --rule "), set(listed("rules")))
        self.assertEqual(completions("smolyak-bip grid --rule=le"), {"leja"})


main()
