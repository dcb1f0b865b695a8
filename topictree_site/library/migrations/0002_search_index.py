from django.db import migrations

from topictree_site.library.search import create_index, drop_index


class Migration(migrations.Migration):
    dependencies = [("library", "0001_initial")]
    operations = [migrations.RunPython(create_index, drop_index)]
