from gazearm.cli.main import main

main()
