"""The local web app: the API's jobs and reports, for people who do not use a terminal."""
