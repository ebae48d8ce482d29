"""The manual, the man page, the completions and @help say what the program does."""

import os
import re
import subprocess

import pytest

from harness import CELLFS, REPOSITORY, TIMEOUT

PAGES = sorted([*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/*.md")])
MANUAL = "\n".join(page.read_text() for page in PAGES)
MAN_PAGE = REPOSITORY / "docs/cellfs.1"
COMPLETIONS = REPOSITORY / "mount-scripts/completions"
LONG_OPTION = r"(?<![\w-])--[a-z][a-z-]*"
RECIPES = re.findall(r"^## ([^\n]+)\n(?:(?!^## ).)*?^```sh\n(.*?)^```",
                     (REPOSITORY / "docs/recipes.md").read_text(), re.M | re.S)
assert RECIPES


def help_of(*command):
    return subprocess.run([CELLFS, *command, "--help"], capture_output=True, text=True, check=True, timeout=TIMEOUT).stdout


@pytest.fixture(scope="module")
def commands():
    """Each command, with its long options."""
    names = re.findall(r"^  ([a-z]+) ", re.split("(?i)subcommands:", help_of())[1], re.M)
    assert {"mount", "import"} <= set(names)
    return {name: set(re.findall(rf"^ +(?:-\w, *)?({LONG_OPTION})", help_of(name), re.M)) - {"--help"} for name in names}


@pytest.fixture(scope="module")
def mount_options():
    options = set(re.findall(r"^ *([a-z_]+=?)", help_of("mount").split("Mount options")[1].split("\n", 1)[1], re.M))
    assert {"ro", "memory="} <= options
    return options


def test_the_man_page_has_exactly_the_real_commands_and_options(commands, mount_options):
    sections = dict(re.findall(r"^\.SH ([^\n]+)\n(.*?)(?=^\.SH |\Z)", MAN_PAGE.read_text().replace("\\-", "-"), re.M | re.S))
    described = re.findall(r"^\.SS (\w+)(.*?)(?=^\.SS |\Z)", sections["COMMANDS"], re.M | re.S)
    assert {name: set(re.findall(LONG_OPTION, text)) for name, text in described} == commands
    assert set(re.findall(r"^\.TP\n\.BI? (\S+)", sections["MOUNT OPTIONS"], re.M)) == mount_options


def test_the_man_page_renders_without_warnings(shell):
    assert shell.sh(f"groff -man -ww -z '{MAN_PAGE}' 2>&1") == ""


def test_the_manual_has_every_command_and_option(commands, mount_options):
    assert [name for name in commands if f"cellfs {name}" not in MANUAL] == []
    assert set().union(*commands.values()) - set(re.findall(LONG_OPTION, MANUAL)) <= {"--options"}
    table = (REPOSITORY / "docs/operations.md").read_text().split("| Option | Meaning |")[1].split("\n\n")[0]
    assert {name for row in table.splitlines()[2:] for name in re.findall(r"`([a-z_]+=?)", row.split("|")[1])} == mount_options


def test_the_manual_shows_no_command_or_option_that_is_not_there(commands):
    code = "\n".join(re.findall(r"^```sh\n(?s:.*?)^```|^    .*|`[^`\n]+`", MANUAL, re.M))
    shown = re.findall(r"(?:^ *|`|\| |; |\$\()cellfs ([a-z]+)\b([^`|#;)\n]*)", code, re.M)
    assert len(shown) > 30
    for name, arguments in shown:
        assert name in commands and set(re.findall(LONG_OPTION, arguments)) <= commands[name] | {"--help"}, (name, arguments)


def test_links_lead_somewhere():
    for page in PAGES:
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), f"{page.name} links to {file}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
                assert anchor in [re.sub(r"[^\w -]", "", it.lower()).replace(" ", "-") for it in headings], (page, anchor)
    assert [page.name for page in REPOSITORY.glob("docs/*.md") if f"(docs/{page.name})" not in MANUAL] == []


def test_help_and_the_manual_have_exactly_the_real_hidden_names(fs):
    def names(text):
        return set(re.findall(r"(?<![\w%])@[a-z]+(?:\.(?:csv|tsv|jsonl)|=)?", text))

    fs.put("t/r/f/q", "x")
    real = {name for source in REPOSITORY.glob("fs/nodes/*.cc") for name in re.findall(r'"(@[a-z.]+=?)"', source.read_text())}
    real -= {"@import.records"}
    helped = names(fs.sh("cat ../@help @help t/@help t/r/@help t/r/f/@help t/@settings/@help t/@snapshots/@help"))
    assert helped == real - {"@backup", "@mount"}
    assert names(MANUAL) - {"@rows", "@import", "@at", "@start", "@stop", "@limit", "@prefix", "@since", "@before",
                            "@columns", "@timestamp", "@home"} == real
    arguments = {"@at=": "-0s", "@since=": "0", "@before=": "0", "@limit=": "1", "@columns=": "f"}
    for name in real:
        assert any(os.path.exists(folder / (name + arguments.get(name, ""))) for folder in [fs.root, fs.default / "t"]), name


def test_help_and_the_manual_have_the_real_settings_and_commands(fs):
    fs.put("t/r/f/q", "x")
    tree = (REPOSITORY / "docs/tree.md").read_text()
    settings = dict(line.split(":") for line in fs.lines("cd t; grep . @families/f/* @settings/*"))
    assert dict(re.findall(r"^\| `(@\w+/[\w/]+)` \| `(\w+)` \|", tree.replace("/F/", "/f/"), re.M)) == settings
    helped = dict(re.findall(r"^  (\w+)  .*  (\w+)$", fs.sh("cat t/@settings/@help"), re.M))
    assert helped == {name.split("/")[-1]: value for name, value in settings.items()}
    listed = fs.sh("cat t/@ctl").split(": ")[1].strip()
    assert listed in " ".join(fs.sh("cat t/@help").split())
    section = tree.split("## Commands")[1].split("\n## ")[0]
    assert all(f"`{command.split()[0]}" in section for command in listed.split(", "))


@pytest.mark.parametrize("script", [script for _, script in RECIPES], ids=[title for title, _ in RECIPES])
def test_a_recipe_prints_what_its_last_comment_says(fs, scratch, script):
    assert fs.lines(f"export HOME='{scratch}'\n{script}")[-1] == script.rsplit("  # ", 1)[1].strip()


def test_each_counterpart_of_the_hbase_shell_runs(fs):
    rows = re.findall(r"^\| `(.*)` \| `(.*)` \|$", (REPOSITORY / "docs/hbase-shell.md").read_text(), re.M)
    shown = {theirs: fs.sh(ours) for theirs, ours in rows}
    assert shown["get 't', 'r', 'f:q'"] == "vw"
    assert shown["get_counter 't', 'r', 'f:n'"].split() == ["300"]
    assert shown[r"""get 't', "\x00\xFFa", 'f:q'"""] == "v"
    assert shown["count 't'"] == "2\n"


def bash_completes(shell, line):
    return set(shell.lines(f"""source '{COMPLETIONS}/cellfs.bash'; set +e; COMP_WORDS=({line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
                               _cellfs cellfs "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"; printf '%s\\n' "${{COMPREPLY[@]}}" """))


def zsh_completes(shell, line):
    """What the function hands to zsh, which then picks those that fit the word."""
    (shell.cwd / "try.zsh").write_text(f"""_describe() {{ print -l -- ${{${{(P)2}}%%:*}} }}; compset() {{ }}
        words=({line}); CURRENT=$#words; PREFIX=$words[-1]; () {{ source '{COMPLETIONS}/cellfs.zsh' }}""")
    return set(shell.lines("zsh -f try.zsh"))


@pytest.mark.parametrize("completes", [bash_completes, zsh_completes])
def test_completions_offer_the_real_commands_and_options(shell, commands, mount_options, completes):
    assert completes(shell, "cellfs ''") == {*commands, "--help", "--version"}
    assert completes(shell, "cellfs mount a b -o ''") == mount_options
    for name, options in commands.items():
        assert completes(shell, f"cellfs {name} --") == options | {"--help"}


def test_bash_completes_a_later_mount_option_and_a_mount_point(fs, shell):
    assert bash_completes(shell, "cellfs mount a b -o ro,me") == {"ro,memory="}
    assert bash_completes(shell, f"cellfs unmount {fs.root.parent}/") == {str(fs.root)}
