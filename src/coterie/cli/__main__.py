from coterie.cli import main

main(prog_name="coterie")
