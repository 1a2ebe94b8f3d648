"""Run the command from a checkout: `python cli.py verify chain4.json`."""

from exactdp.cli.main import main

if __name__ == "__main__":
    main()
