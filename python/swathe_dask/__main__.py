from swathe_dask.command import main

raise SystemExit(main())
