"""What a study is to do: its protocol, its roster and each participant's plan."""
