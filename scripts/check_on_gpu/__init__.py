"""The code of scripts/check-on-gpu. plan.py lists the steps, and supervisor.py runs them."""
