"""What a session can be for, beyond free use. Each is an `Activity` of `gazearm.live.activity`."""
