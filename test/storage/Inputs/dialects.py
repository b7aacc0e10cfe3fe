"""Runs `het csv` on files as people save them, on wrong ones, and on mutations."""

import json
import random
import subprocess
import sys
from pathlib import Path

CLEAN = "1.5,-2\n30,0.25\n"
SAME = [
    "1.5,-2\n30,0.25",
    "\ufeffa,b\r\n1.5,-2\r\n30,0.25\r\n",
    "a,b\r1.5,-2\r30,0.25\r",
    "Sales in 2024\n\na,b\n1.5,-2\n\n,\n30,0.25\n\n",
    "Sales, by region, in full\na,b\n1.5,-2\n30,0.25\n",
    'Report,2024\nYear,,\n"a, ""x""","b\nc",\n1.5,-2,\n30,0.25,\n',
    "Report 2024\na,b\n1.5,-2\n30,0.25\n",
    "Data from 2019 to 2024\na;b\n1,5;-2\n30;0,25\n",
    "Sales, 2024\nNA,EU\n1.5,-2\t\n30,0.25\t\n",
    "2024\ntime,heat\ns,(K)\n1.5 ,-2\n30 ,0.25\n",
    "# a comment\n" * 3000 + CLEAN,
    "# made today\n1.5,-2\n30,0.25\n",
    '"1.5","-2"\n" 30 ",  "0.25"\n',
    "1.5 ,\t-2\n +30, .25 \n",
    "a\tb\n1.5\t-2\n30\t0.25\n",
    "a\tb\n1,5\t-2\n30\t0,25\n",
    "  a   b\n  1.5 \t -2  \n 30    0.25\n",
    "sep=;\na;b\n1,5;-2\n30;0,25\n",
    "1.5;-2\n30;0.25\n",
    "1.5|-2\n30|0.25\n",
    '"1,5",-2\n30,"0,25"\n',
    "15e-1,\u22122\n3E+1,25.e-2\n",
]
READ = {
    "": "",
    "a,b\n": "",
    "1,,3\n,NA,null\n4,5,\n": "1,nan,3\nnan,nan,nan\n4,5,nan\n",
    "a,b\n1,\n2,\n": "1,nan\n2,nan\n",
    "x\n1 000\n2 500\n": "1000\n2500\n",
    "My data\n1,2\n3,4\n": "1,2\n3,4\n",
    "1,5 200,5\n": "1.5,200.5\n",
    "a\tb\n1\t\n2\t\n": "1,nan\n2,nan\n",
    "NA,NA\n1,2\n": "nan,nan\n1,2\n",
    "x\n1\n\n2\n": "1\n2\n",
    "inf,-Infinity,1e999,-0\n": "inf,-inf,inf,-0\n",
    "1.234,5;1 000\n2;1'000'000\n": "1234.5,1000\n2,1000000\n",
    '"1,234",1.5\n': "1234,1.5\n",
    "1,234;5,678\n": "1.234,5.678\n",
    "id,2019,2020\n1,2,3\n": "1,2,3\n",
    "9007199254740993,-9223372036854775807,0.5\n18446744073709551615,,1\n": (
        "9007199254740993,-9223372036854775807,0.5\n18446744073709551615,nan,1\n"
    ),
    "1;2\n" * 400000 + "0,5;1\n": "1,2\n" * 400000 + "0.5,1\n",
}
REFUSED = {
    "a,b,c\n1,2,3\n4,5\n": "line 3, column 3: a ragged row",
    "a,b,c\n1,2\n3,4,5\n": "line 2, column 3: a ragged row",
    "1,2\n\n3,4,5\n": "line 3, column 3: a ragged row",
    "1 2 3\n4 5 \n": "line 2, column 3: a ragged row",
    "1,2\n3,4x\n": "line 2, column 2: '4x' is not a number",
    "1,abc\n3,4\n": "line 1, column 2: 'abc' is not a number; if this line is a header",
    "abc,1\n3,4\n": "line 1, column 1: 'abc' is not a number",
    "a,b\nc,1\n3,4\n": "line 2, column 1: 'c' is not a number",
    "x\n<0.5\n0.7\n": "line 2, column 1: '<0.5' is not a number",
    "a,b\n5%,6%\n0,0\n": "line 2, column 1: '5%' is not a number",
    "a,b\n#DIV/0!,\n2,3\n": "line 2, column 1",
    "a,b\n1,5,2,5\n3,5,4,5\n": "line 2, column 3: a ragged row",
    "a,b,c\n1,2\n": "line 2, column 3: a ragged row",
    "1\nabc\n2\n": "line 2, column 1: 'abc' is not a number",
    "1,2\n-,4\n": "line 2, column 1: '-' is not a number",
    "1,2\n3,\x1b[0m\n": "'\\u{1b}[0m' is not a number",
    '1,2\n3,"4\n5,6\n': "line 2, column 2: a quote is not closed",
    "950;1.234\n": "line 1, column 2: '1.234' is ambiguous",
    '5,"1,234"\n': "line 1, column 2: '1,234' is ambiguous",
    "x\n1,5\n2,25\n": "line 2, column 1: the comma is ambiguous",
    "1,5;2\n2.5;3\n": "line 2, column 1: '2.5' is not a number in a file whose decimal",
    "1,2\n" * 400000 + "x,1\n": "line 400001, column 1",
}


def run(text, *options, meta=None):
    data = text if isinstance(text, bytes) else text.encode()
    Path("x.csv").write_bytes(data)
    Path("x.csv.meta").unlink(missing_ok=True)
    if meta:
        Path("x.csv.meta").write_text(json.dumps(meta))
    command = [sys.argv[1], "csv", *options, "x.csv"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == bool(done.stderr), (data[:200], done)
    assert not (done.stderr and done.stdout), data[:200]
    return done.stdout or done.stderr


for text, expected in [*((text, CLEAN) for text in SAME), *READ.items()]:
    assert run(text) == expected, (text[:80], run(text)[:200])
for text, expected in REFUSED.items():
    assert expected in run(text), (text[:80], run(text)[:200])

assert "UTF-16" in run(CLEAN.encode("utf-16"))
assert run("1,0.1\n9007199254740993,\n2,0.2\n", "--stats").startswith(
    "3 2\n9007199254740996,0.3"
)
assert run("950;1.234\n", "--decimal=,") == "950,1234\n"
assert run("n,1\nbob,2\n", "--skip=1", "--columns", "2") == "2\n"
assert run("name,n\nPlayer 1,50\nPlayer 2,75\n", "--columns=2") == "50\n75\n"
assert run("day,n\n2024-01-01,\nday 2,\nday 3,5\n", "--columns=2") == "nan\nnan\n5\n"
assert run("n,a,b\nx,1000,1001\ny,5,6\n", "--columns=3") == "1001\n6\n"
assert run('"Price"\n1,50\n', "--decimal=,") == "1.5\n"
assert run("3.0,1e2\n", "--type=si8") == "3,100\n"
assert "'128' is out of the range of si8" in run("-128,128\n", "--type=si8")
assert "'1.5' is not a whole number" in run("1.5\n", "--type=ui64")
piped = subprocess.check_output([sys.argv[1], "csv", "-"], input=b"9007199254740993")
assert piped == b"9007199254740993\n"

meta = {"numRows": 2, "numCols": 2, "valueType": "f32"}
assert run("16777217,1\n,\n", meta=meta) == "16777216,1\nnan,nan\n"
assert run("a,b\n,\n1,2\n", meta=meta) == "nan,nan\n1,2\n"
assert "its .meta file says 2" in run("1,2\n", meta=meta)
assert "line 1, column 3: a ragged row" in run("1,2,3\n4,5,6\n", meta=meta)
assert "x.csv.meta:1:1" in run(CLEAN, meta={"numRows": 2})
schema = [{"label": "a", "valueType": "f64"}, {"label": "b", "valueType": "si64"}]
assert run(CLEAN, meta={"numRows": 2, "numCols": 2, "schema": schema}) == CLEAN

# Whatever the bytes, there is a matrix or a message.
chance = random.Random(1)
for _ in range(int(sys.argv[2]) if sys.argv[2:] else 300):
    data = bytearray(chance.choice([*SAME, *list(REFUSED)[:-1]]).encode())
    for _ in range(chance.randint(1, 4)):
        at = chance.randrange(len(data) + 1)
        piece = bytes([chance.choice(b'\0\n\r\t ",;.-e0159x\xff')])
        data[at : at + chance.randint(0, 2)] = piece * chance.choice([0, 1, 1, 2, 30])
    result = run(bytes(data))
    if not result.startswith("het: error: x.csv: line"):
        assert len({line.count(",") for line in result.splitlines()}) <= 1, data
        assert not result.startswith("het:"), (data, result)
