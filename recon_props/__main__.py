"""`python -m recon_props` is the `recon-props` command."""

from recon_props.cli import main

if __name__ == "__main__":
    main()
