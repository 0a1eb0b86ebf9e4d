"""Published inequalities, each beside the quantity that it bounds."""
