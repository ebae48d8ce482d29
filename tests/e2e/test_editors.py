"""Each way of saving a file adds exactly one version, and keeps the earlier ones."""

import pytest

VIM = "vim -u NONE -i NONE -N -es -c 'set backupskip= backupcopy={}' -c '%s/second/third/' -c wq q"
EMACS = """emacs -Q --batch --eval '(progn (setq backup-enable-predicate (lambda (name) t)) (find-file "q")
                                           (erase-buffer) (insert "third\\n") (save-buffer))'
           test "$(cat q~)" = second && rm q~"""
# Nano wants a terminal, and its keys only once it has drawn the screen: cut the line, type, save and leave.
NANO = r"""{ until grep -qs second "$LOCAL/screen"; do sleep 0.05; done; printf '\013third\017\r\030'; } |
           TERM=xterm script -qefc 'stty rows 24 cols 80; nano --ignorercfiles q' "$LOCAL/screen" """

SAVES = {
    "vim": VIM.format("auto"),
    "vim renaming": VIM.format("no"),
    "vim copying": VIM.format("yes"),
    "emacs": EMACS,
    "nano": NANO,
    "sed": "sed -i s/second/third/ q",
    "perl": "perl -i -pe s/second/third/ q",
    "rsync": 'rsync "$LOCAL/third" q',
    "rsync in place": 'rsync --inplace "$LOCAL/third" q',
    "cp": 'cp "$LOCAL/third" q',
    "mv": "echo third > tmp && mv tmp q",
    "tee": "echo third | tee q",
    "dd": 'dd if="$LOCAL/third" of=q bs=1 conv=fsync',
    "sort": 'sort -o q "$LOCAL/third"',
    "shell and child": "{ printf th; /bin/printf ir; /bin/true; echo d; } > q",
}


@pytest.mark.parametrize("tool", SAVES)
def test_a_save_adds_one_version(fs, scratch, tool):
    (scratch / "third").write_text("third\n")
    fs.sh(f"""mkdir -p t/r/f && echo 10 > t/@families/f/versions && cd t/r/f
              echo first > q && echo second > q && chmod 640 q
              export LOCAL='{scratch}' HOME='{scratch}'
              {SAVES[tool]}""")
    assert fs.versions("t/r/f/q") == ["third\n", "second\n", "first\n"]
    fs.remount()
    assert fs.versions("t/r/f/q") == ["third\n", "second\n", "first\n"]
    assert fs.sh("ls -A t/r/f; stat -c %a t/r/f/q") == ("q\n644\n" if tool == "mv" else "q\n640\n")
