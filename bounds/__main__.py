from bounds.ui.cli import console

console()
