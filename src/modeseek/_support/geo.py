"""What both the estimators and the readers know of geodata, without importing its libraries."""

WGS84 = "EPSG:4326"


def is_geo_frame(data: object) -> bool:
    return type(data).__module__.startswith("geopandas")
