"""Parts of the patterns in `QuerySyntax.rewrites`."""

from functools import reduce

# A bracket with its content, the rest of an argument or clause, one name, and a dotted name.
GROUP = reduce(lambda inner, _: rf"\((?:[^()]|{inner})*\)", range(8), r"\([^()]*\)")
REST = rf"(?:[^()]|{GROUP})*?"
WORD = r'(?:[\w$]+|"+)'
NAME = r'(?:[\w$.-]|")+'
TABLE_ARGUMENT = (rf"(?<=[(,>]) table\s({NAME})(?= [,)])", r"(select * from \1)")
AFTER_SELECT_LIST = "lateral|where|group|having|window|qualify|order|sort|cluster|distribute|limit"
