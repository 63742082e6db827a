"""Run every benchmark, or those named, each in a process of its own. Prints Markdown."""

import pkgutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
TOPICS = [
    module.name
    for module in pkgutil.iter_modules([str(HERE)])
    if not module.ispkg
    and module.name != "__main__"
    and "\ndef main(" in (HERE / f"{module.name}.py").read_text(encoding="utf-8")
]

if unknown := set(sys.argv[1:]) - set(TOPICS):
    sys.exit(f"There is no benchmark '{min(unknown)}'. Choose from: {', '.join(TOPICS)}.")
failed = False
for topic in sys.argv[1:] or TOPICS:
    print(f"\n## {topic}\n", flush=True)
    code = f"from benchmarks.{topic} import main; main()"
    failed |= bool(subprocess.call([sys.executable, "-c", code], cwd=HERE.parent))
sys.exit(failed)
