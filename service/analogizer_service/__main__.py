from analogizer_service.cli import main

main(prog_name="analogizer")
