"""Every feature through every interface, at its usual size and at ten times that.

python -m benchmarks.interfaces DATASETS [--full] [--only FEATURE...] [--through INTERFACE...]

The images are ImageCLEF's test scans of its ten commonest species. The service is `leafset serve`,
or with --full the five services. A command's time includes its start, and all else is timed warm.
The page is timed in Chromium, from the last click until the result shows. What takes under a second
is done up to three times, and the median counts.

Identifying gets new bytes each time, so that no cache serves it. Training, calibrating and
evaluating get images that were read before, since the service always has their features. Training
extends a model of 40 scans. The stored plants are clones of 25.
"""
