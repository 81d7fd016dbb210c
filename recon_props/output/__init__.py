"""What a run gives its reader: stories, the report, the violation log and reproducers."""
