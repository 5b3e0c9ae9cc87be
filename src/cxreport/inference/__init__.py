"""From a bundle and a study to a draft. Nothing here knows a server or a workspace."""
