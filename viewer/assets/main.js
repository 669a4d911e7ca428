document.title = "clcap";
