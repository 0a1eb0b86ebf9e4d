import sys

from bounds.ui.cli import main

sys.exit(main())
