"""What a project declares: its settings and its Markdown inputs."""
