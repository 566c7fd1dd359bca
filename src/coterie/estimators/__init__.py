"""scikit-learn classes: check the input, call one algorithm, expose its result."""
