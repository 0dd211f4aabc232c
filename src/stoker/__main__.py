from stoker.frontends.cli.main import main

main()
