"""`ibbot rebuild`."""

from argparse import Namespace

from scripts.database import opened
from scripts.problems import Problem
from scripts.progress import progress_bar
from scripts.settings import Settings
from store.rebuild import check, rebuild


def run(arguments: Namespace, settings: Settings) -> int:
    with opened(settings) as storage, storage.db.maintenance():
        known = {view.name: view for view in storage.views}
        if unknown := [name for name in arguments.views if name not in known]:
            raise Problem(f"there is no view {unknown[0]}; the views are {', '.join(known)}")
        views = [known[name] for name in dict.fromkeys(arguments.views or known)]
        if not arguments.check:
            with progress_bar("Rebuilding") as progress:
                rebuild(storage, views, progress)
            print(f"Rebuilt {', '.join(view.name for view in views)}")
            return 0
        with progress_bar("Checking") as progress:
            differences = check(storage, views, progress)
    for view, key in differences:
        print(f"{view}: the row {key} differs from the log")
    print("Run `ibbot rebuild` to mend them" if differences else "The views match the log")
    return 1 if differences else 0
