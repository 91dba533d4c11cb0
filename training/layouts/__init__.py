"""Generation of labelled worksheets in randomized layouts, to train the labeller."""
