# NVIDIA's data centre driver branches, and the last month of support for each. The current list is
# https://docs.nvidia.com/datacenter/tesla/drivers/releases.json
# NVIDIA no longer gives a date for a new-feature branch.
dated: 2026-12
branches:
  620: {ends: 2029-09, long_term: true}
  615: {new_feature: true}
  610: {ends: 2026-08}
  595: {ends: 2027-03}
  590: {ends: 2026-12}
  580: {ends: 2028-06, long_term: true}
  570: {ends: 2026-02}
  550: {ends: 2025-04}
  535: {ends: 2026-06, long_term: true}
  470: {ends: 2024-07, long_term: true}
