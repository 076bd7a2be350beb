"""What the command says of itself in its help and through bash completion."""

import re
import subprocess


def output(*words, **settings):
    return subprocess.check_output([*map(str, words)], text=True, **settings)


def command_names(command):
    return re.findall(r"^  (\w+) ", output(command, "--help").split("Examples")[0], re.M)


def options_in_help(command, name):
    """{long form: its short form, or ""}"""
    found = re.findall(r"^  (?:(-.), |    )(--[a-z-]+)", output(command, name, "--help"), re.M)
    return {long: short for short, long in found}


def completions(file, *words):
    script = 'source "$1"; COMP_WORDS=("${@:2}"); COMP_CWORD=$(($# - 2)); _sparsehist'
    shown = script + '; echo "${COMPREPLY[@]}"'
    return output("bash", "-c", shown, "bash", file, "sparsehist", *words).split()
