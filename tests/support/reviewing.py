"""A client of the review server, which asks as the page does."""

from contextlib import contextmanager

import httpx

from firsthand.review import ReviewServer


class Tab(httpx.Client):
    def __init__(self, url):
        super().__init__(base_url=url, trust_env=False, verify=False, timeout=60)

    def page(self, **query):
        return self.get("api/rows", params=query).raise_for_status().json()

    def ids(self, **query):
        """Those of each row."""
        return [[item["id"] for item in row["items"]] for row in self.page(**query)["rows"]]

    def item(self, id_):
        (row,) = self.page(id=id_)["rows"]
        return next(item for item in row["items"] if item["id"] == id_)

    def act(self, action, *items, **more):
        """`items` are records as this tab last saw them, or the ids of items to look at now."""
        seen = [self.item(item) if isinstance(item, str) else item for item in items]
        stamps = {item["id"]: item["stamp"] for item in seen}
        return self.post(f"api/{action}", json={"stamps": stamps, **more})


@contextmanager
def reviewing(workspace):
    with ReviewServer(workspace, port=0) as server, Tab(server.url) as tab:
        yield tab
