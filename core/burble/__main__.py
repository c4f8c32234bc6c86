from burble.cli import main

main()
